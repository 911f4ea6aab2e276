// The declarations of AVFoundation, Core Media and Dispatch that posescope uses, so that its camera list can be
// compiled on Linux. Nothing implements them.
#pragma once

#import <Foundation/Foundation.h>

using dispatch_queue_t = struct dispatch_queue_s*;
dispatch_queue_t dispatch_get_main_queue();
void dispatch_async(dispatch_queue_t queue, void (^block)());

using CMFormatDescriptionRef = const struct CMFormatDescription*;
struct CMVideoDimensions {
  int32_t width, height;
};
CMVideoDimensions CMVideoFormatDescriptionGetDimensions(CMFormatDescriptionRef description);

extern NSString *const AVMediaTypeVideo, *const AVMediaTypeMuxed, *const AVCaptureDeviceTypeBuiltInWideAngleCamera;
enum AVAuthorizationStatus : NSInteger { AVAuthorizationStatusNotDetermined = 0, AVAuthorizationStatusAuthorized = 3 };

@interface AVFrameRateRange : NSObject
@property(readonly) double maxFrameRate;
@end

@interface AVCaptureDeviceFormat : NSObject
@property(readonly) CMFormatDescriptionRef formatDescription;
@property(readonly) NSArray* videoSupportedFrameRateRanges;
@end

@interface AVCaptureDevice : NSObject
@property(readonly) NSArray* formats;
@property(readonly) NSString* localizedName;
@property(readonly) NSString* uniqueID;
@property(readonly) NSString* deviceType;
+ (NSArray*)devicesWithMediaType:(NSString*)type;
+ (AVAuthorizationStatus)authorizationStatusForMediaType:(NSString*)type;
+ (void)requestAccessForMediaType:(NSString*)type completionHandler:(void (^)(BOOL granted))handler;
@end
